import * as fc from "fast-check";

const THROWS = 20_000;

/** Seeded choices. */
export class Dice {
  private constructor(private readonly numbers: number[]) {}

  static async from(seed: number): Promise<Dice> {
    return new Dice(await fc.sample(fc.noBias(fc.nat()), { seed, numRuns: THROWS }));
  }

  below(bound: number): number {
    return (this.numbers.pop() ?? 0) % bound;
  }

  oneIn(chances: number): boolean {
    return this.below(chances) === 0;
  }

  /** Undefined for an empty list. */
  pick<T>(items: T[]): T | undefined {
    return items[this.below(Math.max(items.length, 1))];
  }
}
