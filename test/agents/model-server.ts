import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { closeServer, listenOn } from "../../src/app/http.ts";

/** What the model does next: call a tool, give its answer, say something, fail with a status, or never reply. */
export type Move =
  | { tool: string; input: unknown }
  | { answer: unknown }
  | { say: string }
  | { status: number }
  | { hang: true };

export const USAGE = { input: 10_000, output: 1_000, writtenToCache: 4_000 };

/** Stands in for Anthropic's Messages API and OpenAI's Responses API. As a proxy, it refuses everything. */
export class ModelServer {
  url = "";
  readonly requests = [];
  /** Whatever was asked for besides a model's reply. */
  readonly strays: string[] = [];
  /** Each API's moves, of which the last repeats. */
  readonly script: Record<"claude" | "codex", Move[]> = { claude: [], codex: [] };

  private readonly server = createServer(async (request, response) => {
    const api = { "/v1/messages": "claude", "/v1/responses": "codex" }[request.url.split("?")[0]];
    if (!api || request.method !== "POST") {
      this.strays.push(`${request.method} ${request.url}`);
      return response.writeHead(404).end();
    }
    const body = await json(request);
    this.requests.push({ api, headers: request.headers, body, text: JSON.stringify(body) });
    const move = this.script[api].length > 1 ? this.script[api].shift() : this.script[api][0];
    if (move.hang) return;
    if (move.status) {
      const error = { type: "authentication_error", message: "The fake refuses this key." };
      response.writeHead(move.status, { "content-type": "application/json", "x-should-retry": "false" });
      return response.end(JSON.stringify({ type: "error", error }));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of (api === "claude" ? messageEvents : responseEvents)(move, body, this.requests.length))
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.end();
  }).on("connect", (request, socket) => {
    this.strays.push(`CONNECT ${request.url}`);
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });

  async start() {
    this.url = await listenOn(this.server, "127.0.0.1", 0);
  }

  stop() {
    return closeServer(this.server);
  }
}

function messageEvents(move, { model }, serial) {
  const { tool = "StructuredOutput", input = move.answer } = move;
  const [content_block, delta] = move.say
    ? [
        { type: "text", text: "" },
        { type: "text_delta", text: move.say },
      ]
    : [
        { type: "tool_use", id: `toolu_${serial}`, name: tool, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(input) },
      ];
  const usage = { input_tokens: USAGE.input, output_tokens: 0 };
  return [
    {
      type: "message_start",
      message: { id: `msg_${serial}`, type: "message", role: "assistant", model, content: [], usage },
    },
    { type: "content_block_start", index: 0, content_block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    {
      type: "message_delta",
      delta: { stop_reason: move.say ? "end_turn" : "tool_use" },
      usage: { output_tokens: USAGE.output },
    },
    { type: "message_stop" },
  ];
}

function responseEvents(move, _, serial) {
  const content = [{ type: "output_text", text: move.say ?? JSON.stringify(move.answer) }];
  const item = move.tool
    ? { type: "custom_tool_call", call_id: `call_${serial}`, name: move.tool, input: move.input }
    : { type: "message", role: "assistant", id: `msg_${serial}`, content };
  const usage = {
    input_tokens: USAGE.input,
    input_tokens_details: { cached_tokens: 0, cache_write_tokens: USAGE.writtenToCache },
    output_tokens: USAGE.output,
    total_tokens: USAGE.input + USAGE.output,
  };
  return [
    { type: "response.created", response: { id: `resp_${serial}` } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: `resp_${serial}`, usage } },
  ];
}
