# docker compose up --build; the sign-in link is in the output. See docs/deploying.md.
services:
  dibs:
    build: .
    command: ["dibs", "up", "--host", "0.0.0.0", "--url", "${PUBLIC_URL:-}"]
    env_file:
      - path: .env
        required: false
    ports:
      - "127.0.0.1:7420:7420"
    volumes:
      - data:/var/lib/dibs
    init: true
    restart: unless-stopped
    stop_grace_period: 60s

volumes:
  data:
