import { randomUUID } from "node:crypto";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import { refuse } from "../github/routes/common.ts";

const order = z.strictObject({
  name: z.string().min(1),
  image: z.string(),
  gpu: z.strictObject({
    id: z.string(),
    count: z.number().int().min(1).default(1),
    minCudaVersion: z
      .string()
      .regex(/^\d+\.\d+$/)
      .optional(),
  }),
  startSsh: z.boolean().optional(),
  cloud: z.enum(["SECURE", "COMMUNITY"]).default("SECURE"),
  disk: z.number().int().min(1).optional(),
  env: z.record(z.string(), z.string()).default({}),
  args: z.string().default(""),
  ports: z.array(z.string()).default([]),
  mounts: z
    .strictObject({ persistent: z.strictObject({ size: z.number().int().min(10), path: z.string() }) })
    .optional(),
});
const change = z.strictObject({ env: z.record(z.string(), z.string()) });
const action = z.object({ action: z.enum(["start", "stop", "terminate"]) });

export interface PodRow extends z.output<typeof order> {
  readonly id: string;
  /** Good for this pod alone. */
  readonly key: string;
  status: "RUNNING" | "EXITED" | "TERMINATED";
  readonly createdAt: number;
  startedAt: number;
}

export interface PodHost {
  on(pod: PodRow): void;
  /** Its status says whether the volume goes too. */
  off(pod: PodRow): void | Promise<void>;
}

const PAGE = 2;

/** The part of RunPod's version 2 API that epm uses. What a pod does is up to `host`. */
export class RunPodApi {
  readonly key = `rpa_${randomUUID()}`;
  /** Deleted ones too. */
  readonly pods: PodRow[] = [];
  /** US dollars for one GPU and one hour. */
  readonly prices: Record<string, number> = {
    "NVIDIA H100 80GB HBM3": 2.99,
    "NVIDIA H200": 3.99,
    "NVIDIA A100-SXM4-80GB": 1.59,
  };
  readonly soldOut = new Set<string>();
  /** The ids of the stopped pods whose host has rented their GPUs to others. */
  readonly hostsFull = new Set<string>();
  hasBalance = true;
  /** Sits in front of every call. Tests put faults here. */
  intercept: MiddlewareHandler = (_, next) => next();
  readonly routes = new Hono();

  constructor(
    private readonly now: () => number,
    private readonly host: PodHost,
  ) {
    const { routes } = this;
    routes.use("/v2/*", (call, next) => this.intercept(call, next));
    routes.get("/v2/catalog/gpus", (call) => {
      this.authorize(call);
      return call.json({
        gpus: Object.entries(this.prices).map(([id, secure]) => ({
          id,
          price: { secure, community: secure },
        })),
      });
    });
    routes.get("/v2/pods", (call) => this.list(call));
    routes.post("/v2/pods", async (call) => call.json(this.shape(await this.create(call)), 201));
    routes.get("/v2/pods/:id", (call) => call.json(this.shape(this.podIn(call))));
    routes.patch("/v2/pods/:id", async (call) => {
      this.authorize(call);
      const pod = this.podIn(call);
      pod.env = (await bodyOf(call, change)).env;
      return call.json(this.shape(pod));
    });
    routes.post("/v2/pods/:id/action", async (call) => {
      const pod = this.podIn(call);
      const wanted = ({ start: "RUNNING", stop: "EXITED", terminate: "TERMINATED" } as const)[
        (await bodyOf(call, action)).action
      ];
      if (pod.status === wanted) refuse(409, `the pod is ${pod.status}`);
      if (wanted === "RUNNING" && !this.hasBalance) refuse(402, "the account's balance is too low");
      if (wanted === "RUNNING" && this.hostsFull.has(pod.id))
        refuse(400, "the pod's host has too few free GPUs");
      await this.switch(pod, wanted);
      return call.json(this.shape(pod));
    });
    routes.delete("/v2/pods/:id", async (call) => {
      this.authorize(call);
      await this.switch(this.podIn(call), "TERMINATED");
      return call.body(null, 204);
    });
    routes.onError((error, call) => {
      const status = error instanceof HTTPException ? error.status : 500;
      return call.json({ title: "Error", status, detail: error.message }, status);
    });
  }

  async switch(pod: PodRow, status: PodRow["status"]): Promise<void> {
    pod.status = status;
    if (status !== "RUNNING") return this.host.off(pod);
    pod.startedAt = this.now();
    this.host.on(pod);
  }

  private authorize(call: Context, pod?: PodRow): void {
    const key = call.req.header("authorization")?.replace(/^Bearer /, "");
    if (!key || (key !== this.key && key !== pod?.key)) refuse(401, "invalid bearer token");
  }

  private podIn(call: Context): PodRow {
    const pod = this.pods.find(({ id, status }) => id === call.req.param("id") && status !== "TERMINATED");
    this.authorize(call, pod);
    return pod ?? refuse(404, "resource not found");
  }

  private list(call: Context): Response {
    this.authorize(call);
    const after = this.pods.findIndex(({ id }) => id === call.req.query("cursor"));
    const rest = this.pods.slice(after + 1).filter(({ status }) => status !== "TERMINATED");
    const page = rest.slice(0, PAGE);
    const pagination = { hasNextPage: rest.length > PAGE, nextCursor: page.at(-1)?.id ?? null };
    return call.json({ pods: page.map((pod) => this.shape(pod)), pagination });
  }

  private async create(call: Context): Promise<PodRow> {
    this.authorize(call);
    const wanted = await bodyOf(call, order);
    if (!this.hasBalance) refuse(402, "the account's balance is too low");
    if (!this.prices[wanted.gpu.id] || this.soldOut.has(wanted.gpu.id))
      refuse(400, "no instance of that kind is available");
    const pod: PodRow = {
      ...wanted,
      id: `pod${this.pods.length + 1}x${this.now().toString(36)}`,
      key: `rpa_${randomUUID()}`,
      status: "RUNNING",
      createdAt: this.now(),
      startedAt: 0,
    };
    this.pods.push(pod);
    await this.switch(pod, "RUNNING");
    return pod;
  }

  private shape({ key: _, createdAt, startedAt, ...pod }: PodRow): object {
    return {
      ...pod,
      cost: pod.status === "RUNNING" ? (this.prices[pod.gpu.id] ?? 0) * pod.gpu.count : 0,
      createdAt: new Date(createdAt).toISOString(),
      startedAt: new Date(startedAt).toISOString(),
    };
  }
}

async function bodyOf<Value>(call: Context, schema: z.ZodType<Value>): Promise<Value> {
  const { data, error } = schema.safeParse(await call.req.json().catch(() => null));
  return error ? refuse(422, z.prettifyError(error)) : data;
}
