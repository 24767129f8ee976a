import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { closeServer, listenOn } from "../../src/app/http.ts";
import { leanFetch } from "../../src/app/lean-fetch.ts";

async function serving(answer) {
  const server = createServer(answer);
  onTestFinished(() => closeServer(server));
  return listenOn(server, "127.0.0.1", 0);
}

test.for(["POST", "PATCH", "DELETE"])(
  "a %s arrives whole, and a compressed answer is unpacked",
  async (method) => {
    const url = await serving(async (request, response) => {
      const heard = [request.method, request.url, request.headers.authorization, await text(request)];
      response.writeHead(201, { "content-encoding": "gzip", etag: "1" }).end(gzipSync(JSON.stringify(heard)));
    });
    const body = "é".repeat(100_000);
    const reply = await leanFetch(`${url}/a?b=c`, { method, body, headers: { authorization: "Bearer x" } });
    expect([reply.status, reply.headers.get("etag"), reply.url]).toEqual([201, "1", `${url}/a?b=c`]);
    expect(await reply.json()).toEqual([method, "/a?b=c", "Bearer x", body]);
  },
);

test.for([204, 304, 404, 502])("an empty %i is an answer", async (status) => {
  const url = await serving((_, response) =>
    response.writeHead(status, { "content-encoding": "gzip" }).end(),
  );
  const reply = await leanFetch(url);
  expect([reply.status, await reply.text()]).toEqual([status, ""]);
});

test("a write follows a renamed repository, and is carried out once", async () => {
  const written = [];
  const url = await serving(async (request, response) => {
    if (request.url === "/old") return response.writeHead(307, { location: "/new" }).end();
    written.push(await text(request));
    response.writeHead(201).end();
  });
  expect((await leanFetch(`${url}/old`, { method: "POST", body: "Hello" })).status).toBe(201);
  expect(written).toEqual(["Hello"]);
});

test.for([
  ["never begins", () => {}],
  ["stalls halfway", (_, response) => response.write("{")],
  [
    "has no length, and stalls",
    ({ socket }) => socket.write("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{"),
  ],
  ["is cut off", (_, response) => response.write("{", () => response.destroy())],
  ["is a closed connection", (_, response) => response.destroy()],
])("an answer that %s is a failure", async ([, answer]) => {
  await expect(leanFetch(await serving(answer), { signal: AbortSignal.timeout(200) })).rejects.toThrow();
});
