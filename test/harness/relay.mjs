import net from "node:net";
import { pipeline } from "node:stream";

/** A server that passes each connection on to `target`. Over a Unix socket, it crosses a network namespace. */
export const createRelay = target =>
  net.createServer({ noDelay: true }, socket =>
    pipeline(socket, net.connect({ ...target, noDelay: true }), socket, () => {}),
  );
