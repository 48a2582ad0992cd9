import { fail } from '../jinja/template-error.js';

/** Gives the result of some work on the database, as if it had not been waited for. */
export type Wait = <Result>(work: () => Promise<Result>) => Result;

const MOST_QUERIES = 1000;

/**
 * Lets a rendering, which cannot wait, ask the database. It is stopped at each new question and begun again
 * once the answer is there. A rendering does the same every time, so its questions come in the same order.
 */
export async function withReplay<Result>(rendering: (wait: Wait) => Result): Promise<Result> {
  const answers: PromiseSettledResult<unknown>[] = [];
  for (;;) {
    let asked = 0;
    const wait: Wait = (work) => {
      const answer = answers[asked++];
      if (asked > MOST_QUERIES) fail('The template is past the limit of 1,000 queries.');
      if (!answer) throw work();
      if (answer.status === 'rejected') throw answer.reason;
      return answer.value as never;
    };
    try {
      return rendering(wait);
    } catch (thrown) {
      if (!(thrown instanceof Promise)) throw thrown;
      answers.push(...(await Promise.allSettled([thrown])));
    }
  }
}
