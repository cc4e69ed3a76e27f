// Runs Argo CD's three processes. argocd.mjs starts this in a network that has only loopback, so every port is free.
import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import { until } from "./processes.mjs";
import { createRelay } from "./relay.mjs";

const { argocd, redis, redisSocket, apiSocket, apiPort } = JSON.parse(process.argv[2]);
const [REDIS_PORT, REPOSITORY_PORT] = [6379, 8081];

function start(program, args, name) {
  const env = { ...process.env, ARGOCD_BINARY_NAME: name };
  spawn(program, args, { stdio: "inherit", env }).on("exit", () => process.exit(1));
}

const untilListening = port =>
  until(async () => {
    const socket = net.connect(port, "127.0.0.1");
    await once(socket, "connect");
    socket.destroy();
  }, 120_000);

await once(createRelay({ path: apiSocket }).listen(apiPort, "127.0.0.1"), "listening");

start(redis, ["--bind", "127.0.0.1", "--port", String(REDIS_PORT), "--unixsocket", redisSocket, "--save", ""]);
await untilListening(REDIS_PORT);

const common = [`--redis=127.0.0.1:${REDIS_PORT}`, "--redis-compress=none", "--logformat=text", "--loglevel=warn"];
const listen = ["--address=127.0.0.1", `--port=${REPOSITORY_PORT}`, "--metrics-address=127.0.0.1", "--disable-tls"];
start(argocd, [...common, ...listen], "argocd-repo-server");
await untilListening(REPOSITORY_PORT);

const repository = [`--repo-server=127.0.0.1:${REPOSITORY_PORT}`, "--repo-server-plaintext"];
start(argocd, [...common, ...repository], "argocd-application-controller");
