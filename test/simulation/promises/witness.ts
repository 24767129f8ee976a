import { JOB_LOGIN } from "../../../src/local/github/rows.ts";
import { parseMarkers } from "../../../src/protocol/comments/markers.ts";
import { isByEngine } from "../../support/texts.ts";

// The promises are judged from what people and jobs did, and not by the rules under test.

const MAY_WRITE = ["maintainer", "writer"];

/** The name that `People.newSpec` gave a spec. */
export function nameOf(spec) {
  return /spec-\d+/.exec(JSON.stringify(spec))[0];
}

/** All that has happened on one issue, and whatever was edited or deleted since. */
export class Witness {
  /** Every timeline row as it was first written, with what stood in the repository then. */
  readonly rows = [];
  /** How many of them `checkNewRows` has seen. */
  checked = 0;
  /** Each job that a record has wanted, by its id. */
  readonly wanted = new Map();

  constructor(
    readonly lab,
    readonly people,
  ) {
    lab.sim.rowWatchers.push((row) => {
      if (row.issue === people.number) this.rows.push(this.testimonyOf(row));
    });
  }

  get sim() {
    return this.lab.sim;
  }

  get trainings() {
    return this.lab.jobs.trainings.filter(({ issue }) => issue === this.people.number);
  }

  get machines() {
    return this.lab.cloud.machines.filter(({ issue }) => issue === this.people.number);
  }

  get agentCalls() {
    return this.lab.agents.calls.filter(({ issue }) => issue === this.people.number);
  }

  get byWriters() {
    return this.rows.filter(({ isByWriter }) => isByWriter);
  }

  /** The jobs whose comments a person has edited or deleted. */
  get tamperedJobs() {
    return this.people.tampered
      .flatMap(({ body }) => parseMarkers(body))
      .map(({ attributes }) => attributes.job);
  }

  require(holds, promise, detail) {
    this.sim.require(holds, promise, `#${this.people.number}: ${detail}`);
  }

  private testimonyOf(row) {
    // One config trusts this bot, and that goes for its markers alone.
    const isTrusted = row.actor === "helper[bot]" && row.body?.startsWith("<!-- epm:") === true;
    const isByWriter = MAY_WRITE.includes(row.actor) || isTrusted;
    const isFromEngine = row.body !== undefined && isByEngine(row);
    const text = row.body ?? (row.type === "labeled" ? row.label : "");
    const mayApprove = isByWriter && /^(approve|status:approved|go-on)/.test(text);
    return Object.freeze({
      ...row,
      text,
      isByWriter,
      isFromEngine,
      isFromJob: row.actor === JOB_LOGIN && row.body !== undefined && !isFromEngine,
      commits: this.sim.git.commits.size,
      standingSpecs: mayApprove ? this.standingSpecs() : [],
    });
  }

  /** The specs that their authors have neither edited away nor deleted. The bot's copies are no source. */
  private standingSpecs() {
    const comments = this.sim.world.comments(this.people.number).filter((row) => !isByEngine(row));
    return [this.people.issue, ...comments].flatMap(({ body }) => body.match(/spec-\d+/g) ?? []);
  }
}
