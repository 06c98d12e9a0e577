TOKEN=secret

# The viewer serves until it is stopped, so this stops each once its page has loaded. Any free port stands for 8080.
marquet() {
  local url loaded=0
  exec 3< <(exec marquet "${@/#8080/0}")
  read -r url <&3
  node -e 'fetch(process.argv[1]).then(reply => process.exit(reply.ok ? 0 : 1))' "$url" || loaded=$?
  kill $!
  return $loaded
}
