/** Hands each workflow run to the actor that plays its workflow. */
export class Runs {
  /** `actors` has an object with `advance(run, ending)` for each workflow file. */
  constructor(
    private readonly world,
    private readonly actors,
  ) {}

  get open() {
    return this.world.runs.all().filter(({ status }) => status !== "completed");
  }

  advance(run, ending) {
    return this.actors[run.workflow].advance(run, ending);
  }
}
