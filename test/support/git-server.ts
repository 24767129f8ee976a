import { createServer } from "node:http";
import { execa } from "execa";
import { closeServer, listenOn } from "../../src/app/http.ts";

/** A git remote over HTTP, which no machine's disk is part of. */
export async function serveGit(folder) {
  await execa("git", ["init", "--quiet", "--bare", "-b", "main", folder]);
  const server = createServer(async (request, response) => {
    const { pathname, search } = new URL(request.url, "http://127.0.0.1");
    const env = {
      GIT_PROJECT_ROOT: folder,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "anyone",
      PATH_INFO: pathname.replace("/outputs.git", ""),
      QUERY_STRING: search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      GIT_PROTOCOL: request.headers["git-protocol"],
    };
    const options = { env, input: request, encoding: "buffer", stripFinalNewline: false, reject: false };
    const reply = Buffer.from((await execa("git", ["http-backend"], options)).stdout);
    const end = reply.indexOf("\r\n\r\n");
    response.setHeader(
      "content-type",
      /content-type: (.*)/i.exec(reply.subarray(0, end))?.[1] ?? "text/plain",
    );
    response.end(reply.subarray(end + 4));
  });
  return { url: `${await listenOn(server, "127.0.0.1", 0)}/outputs.git`, close: () => closeServer(server) };
}
