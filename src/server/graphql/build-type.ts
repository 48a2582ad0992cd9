import type { BuildInfo } from '../../query/published-cube.js';
import { builder } from './builder.js';

const BuildType = builder.objectRef<BuildInfo>('Build').implement({
  description: 'One published build.',
  fields: (t) => ({
    id: t.exposeString('id', { description: 'Its name, which "metricube rollback" takes.' }),
    builtAt: t.exposeString('builtAt', { description: 'When it was made, as an ISO timestamp in UTC.' }),
  }),
});

builder.queryField('build', (t) =>
  t.field({
    type: BuildType,
    description: 'The build that every field of this request is answered from.',
    resolve: (_root, _args, { cube }) => cube.info,
  }),
);

builder.subscriptionType({
  description: 'News from the server, as server-sent events.',
  fields: (t) => ({
    buildPublished: t.field({
      type: BuildType,
      description: 'Each build that the server moves to, by a rollback too.',
      args: {
        after: t.arg.string({ description: 'The id last seen. If the server has moved on since, it says so at once.' }),
      },
      subscribe: (_root, { after }, { visit }) => visit.newBuilds(after ?? undefined),
      resolve: (build: BuildInfo) => build,
    }),
  }),
});
