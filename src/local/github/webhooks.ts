import { createHmac, randomUUID } from "node:crypto";
import PQueue from "p-queue";
import { payloadOf } from "./webhook-payloads.ts";
import type { World } from "./world.ts";

export interface Webhook {
  readonly id: string;
  readonly event: string;
  readonly body: string;
}

/** Signs and sends the world's webhooks, in order. Like GitHub, it never sends a failed one again. */
export class Webhooks {
  /** Where to send them; until it is set they are lost. */
  url: string | null = null;
  /** Tests replace this to drop, repeat or hold deliveries. */
  route: (webhook: Webhook) => void = (webhook) => void this.send(webhook);
  /** What else hears of each delivery: the workflows that events trigger. */
  onDelivery: (webhook: Webhook) => void = () => {};
  private readonly queue = new PQueue({ concurrency: 1 });

  constructor(
    world: World,
    readonly secret: string,
  ) {
    world.on("happened", (worldEvent) => {
      this.route({
        id: randomUUID(),
        event: worldEvent.event,
        body: JSON.stringify(payloadOf(world, worldEvent)),
      });
    });
  }

  /** Resolves to the receiver's status, or 0 if it could not be reached. */
  send({ id, event, body }: Webhook, url?: string): Promise<number> {
    this.onDelivery({ id, event, body });
    const signature = createHmac("sha256", this.secret).update(body).digest("hex");
    const headers = {
      "content-type": "application/json",
      "x-github-event": event,
      "x-github-delivery": id,
      "x-hub-signature-256": `sha256=${signature}`,
    };
    return this.queue.add(async () => {
      const to = url ?? this.url;
      const response = to ? await fetch(to, { method: "POST", headers, body }).catch(() => null) : null;
      await response?.body?.cancel();
      return response?.status ?? 0;
    });
  }

  get isIdle(): boolean {
    return this.queue.size === 0 && this.queue.pending === 0;
  }

  idle(): Promise<void> {
    return this.queue.onIdle();
  }
}
