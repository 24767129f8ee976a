import fc from "fast-check";
import { expect, test } from "vitest";
import { createClient, repositoryOf } from "../../src/github/client.ts";
import { readIssue } from "../../src/github/issues/read-issue.ts";
import { NO_WRITE_LIMITS } from "../../src/github/pacer.ts";
import { Tenant } from "../support/tenant.ts";

function longIssue() {
  const clock = { at: Date.UTC(2026, 0, 1), now: () => clock.at };
  const { world, api } = new Tenant(1, "lab/long", "", clock);
  const connect = () =>
    repositoryOf(
      createClient({
        ...{ baseUrl: world.origin, clock, limits: NO_WRITE_LIMITS, token: async () => world.tokens.writer },
        fetch: async (url, { signal: _, ...init }) => api.routes.fetch(new Request(url, init)),
      }),
      world.fullName,
    );
  world.openIssue("writer", "Long", "", []);
  for (let count = 0; count < 130; count++, clock.at += 60_000) world.addComment("writer", 1, `${count}`);
  return { clock, world, api, connect };
}

test("a long issue that has been read before takes one call, and shows an edit of its first comment", async () => {
  const { world, api, connect } = longIssue();
  const repository = connect();
  await readIssue(repository, 1);
  world.editComment("stranger", world.comments(1)[0], "changed");
  world.addComment("writer", 1, "new");
  const before = api.requests.length;
  const { timeline } = (await readIssue(repository, 1)).issue;
  expect([api.requests.length - before, timeline.length, timeline.at(-1).body]).toEqual([1, 131, "new"]);
  expect(timeline[0]).toMatchObject({ body: "changed", edit: { by: { login: "stranger" } } });
});

test("whatever happens between two reads, the second is what a first read would be", async () => {
  const kinds = fc.constantFrom("add", "edit", "edit", "delete", "label", "wait");
  const change = fc.tuple(kinds, fc.nat(129), fc.constantFrom(1, 1, 2, 35, 105));
  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(change, { maxLength: 3 }), { maxLength: 3 }), async (rounds) => {
      const { clock, world, connect } = longIssue();
      const repository = connect();
      let serial = 0;
      for (const changes of [[], ...rounds]) {
        for (const [kind, from, count] of changes) {
          for (let index = 0; index < (kind === "delete" ? 1 : count); index++) {
            const comments = world.comments(1);
            const comment = comments[(from + index) % comments.length];
            if (kind === "add") world.addComment("writer", 1, `new ${serial++}`);
            if (kind === "edit") world.editComment("stranger", comment, `edit ${serial++}`);
            if (kind === "delete") world.deleteComment("maintainer", comment);
            if (kind === "label") world.setLabel("writer", 1, "a", index % 2 === 0);
            if (kind === "wait") clock.at += 30_000;
          }
        }
        expect(await readIssue(repository, 1)).toEqual(await readIssue(connect(), 1));
      }
    }),
    { numRuns: 30, seed: 1 },
  );
});
