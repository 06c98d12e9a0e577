// Set-up for tests that run the command: their servers are on loopback, where the developer's proxy cannot reach.

for (const name of Object.keys(process.env)) if (/^(https?|all|no)_proxy$/i.test(name)) delete process.env[name]
