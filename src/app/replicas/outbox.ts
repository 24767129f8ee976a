import type { SharedRedis } from "./shared-redis.ts";

type Message = () => Promise<unknown>;

/** What a replica has to tell Redis. While that fails, the newest message under each name is kept. */
export class Outbox {
  private readonly unsent = new Map<string, Message>();
  private readonly sending = new Set<Promise<unknown>>();

  constructor(private readonly redis: SharedRedis) {}

  /** `instead` is what is kept, for a message that holds much or that a newer one must not replace. */
  send(name: string, message: Message, instead = message): void {
    const sending = message()
      .catch((error: unknown) => {
        this.redis.note(error);
        this.sendLater(name, instead);
      })
      .finally(() => this.sending.delete(sending));
    this.sending.add(sending);
  }

  sendLater(name: string, message: Message): void {
    this.unsent.set(name, message);
  }

  retry(): void {
    const messages = [...this.unsent];
    this.unsent.clear();
    for (const [name, message] of messages) this.send(name, message);
  }

  /** Resolves to whether Redis has all that was sent so far. */
  async flush(): Promise<boolean> {
    await Promise.all(this.sending);
    return this.unsent.size === 0;
  }
}
