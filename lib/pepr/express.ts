import { IncomingMessage, ServerResponse, type RequestListener, type ServerOptions } from "node:http";

/** The part of Pepr's Express application that is tuned here. */
export interface Express extends RequestListener {
  request: object;
  response: object;
  disable(setting: string): unknown;
}

/**
 * Workaround, for speed: Express sets the prototype of each request and response, which throws V8 off
 * its fast paths in all of Node's HTTP code, unless they are born with that prototype.
 */
export function tuneExpress(app: Express): ServerOptions {
  class Request extends IncomingMessage {}
  class Response<T extends IncomingMessage> extends ServerResponse<T> {
    /** Express's own parses and formats the content type again for each answer. */
    json(body: unknown): this {
      const text = JSON.stringify(body);
      const headers = { "content-type": "application/json", "content-length": Buffer.byteLength(text) };
      return this.writeHead(this.statusCode, headers).end(text);
    }
  }
  Object.setPrototypeOf(Request.prototype, app.request);
  Object.setPrototypeOf(Response.prototype, app.response);
  app.request = Request.prototype;
  app.response = Response.prototype;
  app.disable("x-powered-by");
  return { IncomingMessage: Request, ServerResponse: Response };
}
