TOKEN=secret
