/** A small seeded generator, so that one number in an action decides all its faults. */
export class Dice {
  constructor(private state: number) {}

  /** Dice that have nothing in common with those of neighbouring numbers. */
  static of(...numbers) {
    const mix = (state, number) => {
      const once = Math.imul(state ^ (state >>> 16) ^ number, 0x85ebca6b);
      const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
      return (twice ^ (twice >>> 16)) >>> 0;
    };
    return new Dice(numbers.reduce(mix, 0x9e3779b9));
  }

  private next() {
    this.state = (Math.imul(this.state, 1_664_525) + 1_013_904_223) >>> 0;
    return (Math.imul(this.state ^ (this.state >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32;
  }

  chance(probability) {
    return this.next() < probability;
  }

  below(limit) {
    return Math.floor(this.next() * limit);
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }
}
