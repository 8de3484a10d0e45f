// What the benchmarks in JavaScript share.

/** The median of each, in milliseconds, from interleaved rounds. @param {((round: number) => unknown)[]} works */
export async function medians(works, rounds = 201) {
  const times = works.map(() => /** @type {number[]} */ ([]));
  for (let round = 0; round < rounds; round++) {
    for (const [at, work] of works.entries()) {
      const start = performance.now();
      await work(round);
      times[at].push(performance.now() - start);
    }
  }
  return times.map((all) => all.sort((one, other) => one - other)[rounds >> 1]);
}

/** @param {string} what @param {string} against @param {number[]} times */
export function report(what, against, [time, other]) {
  console.log(`| ${what} | ${time.toFixed(2)} ms | ${(time / other).toFixed(2)}x ${against} |`);
}
