import { Context } from '../../dbt/context.js';
import { withReplay } from '../../dbt/replay.js';
import { reportTemplateError } from '../../dbt/reported.js';
import type { Located, Place } from '../../diagnostics/place.js';
import { print } from '../../jinja/print.js';
import { blame } from '../blame.js';
import type { Workshop } from '../workshop.js';
import { hostOf, type Occasion } from './live-host.js';

/** Renders with the database at hand. Undefined where a problem was reported. */
export async function renderNode<Result>(
  workshop: Workshop,
  occasion: Occasion,
  place: Place,
  work: (context: Context) => Result,
): Promise<Result | undefined> {
  const { problems, project } = workshop;
  let context: Context | undefined;
  try {
    return await withReplay((wait) => {
      context = new Context(project.setUp.environment, hostOf(workshop, occasion, wait));
      return work(context);
    });
  } catch (error) {
    return reportTemplateError(problems, place, error);
  } finally {
    for (const remark of context?.remarks ?? []) problems.note(remark.place, remark.text);
  }
}

/** False where a problem was reported. */
export async function runHooks(workshop: Workshop, occasion: Occasion, hooks: readonly Located[]): Promise<boolean> {
  for (const hook of hooks) {
    const text = await renderNode(workshop, occasion, hook.placeOf(), (context) => print(context.evaluate(hook)));
    if (text === undefined) return false;
    const ran = await occasion.session
      .script(text, (statement) => workshop.connections.retrying(statement))
      .catch((error) => blame(workshop.problems, error, text, 0, hook));
    if (!ran) return false;
  }
  return true;
}
