import ms from 'ms';
import { parse } from 'yaml';
import { z } from 'zod';

/** A service of the compose file that is built from this checkout. */
export interface AppService {
  name: string;
  command: [string, ...string[]];
  environment: Record<string, string>;
  dependsOn: string[];
  /** The published port of a service that serves HTTP. */
  port?: number;
  /** What its health check asks for. */
  healthPath?: string;
  graceMs: number;
}

const composeFile = z.object({ services: z.record(z.string(), z.looseObject({})) });

const appService = z.object({
  command: z.tuple([z.string()], z.string()),
  environment: z.record(z.string(), z.coerce.string()).default({}),
  depends_on: z.record(z.string(), z.unknown()).default({}),
  ports: z.tuple([z.string().regex(/^127\.0\.0\.1:\d+:\d+$/)]).optional(),
  healthcheck: z.object({ test: z.array(z.string()) }).optional(),
  stop_grace_period: z
    .string()
    .regex(/^\d+[sm]$/)
    .default('10s'),
});

/** The apps of a compose file in start order: those of one stage depend only on earlier stages. */
export function readStages(text: string): AppService[][] {
  const { services } = composeFile.parse(parse(text, { merge: true }));
  let waiting = Object.entries(services)
    .filter(([, service]) => 'build' in service)
    .map(([name, service]) => readApp(name, service));

  const stages: AppService[][] = [];
  while (waiting.length > 0) {
    const names = waiting.map(({ name }) => name);
    const stage = waiting.filter(({ dependsOn }) => !dependsOn.some((name) => names.includes(name)));
    if (stage.length === 0) throw new Error(`There is a cycle in the depends_on of ${names.join(', ')}.`);
    stages.push(stage);
    waiting = waiting.filter((app) => !stage.includes(app));
  }
  return stages;
}

/**
 * The app's environment, with each URL that names a server of the compose file pointed at the local one.
 * `variables` stand in for .env.
 */
export function localEnvironment(
  app: AppService,
  serverUrls: Map<string, string>,
  variables: Record<string, string> = {},
): Record<string, string> {
  const entries = Object.entries(app.environment).map(([variable, text]): [string, string] => {
    const value = text.replace(/\$\{(\w+)[^}]*\}/g, (reference, name: string) => variables[name] ?? reference);
    const url = URL.parse(value);
    const local = url && serverUrls.get(url.hostname);
    if (!local && value.includes('$')) throw new Error(`${variable} of ${app.name} needs Compose to fill in ${value}.`);
    return [variable, local ? local + url.search : value];
  });
  return Object.fromEntries(entries);
}

function readApp(name: string, service: unknown): AppService {
  const { data, error } = appService.safeParse(service);
  if (error) throw new Error(`The service ${name} cannot be run locally:\n${z.prettifyError(error)}`);
  return {
    name,
    command: data.command,
    environment: data.environment,
    dependsOn: Object.keys(data.depends_on),
    port: data.ports && Number(data.ports[0].split(':')[1]),
    healthPath: data.healthcheck?.test.join(' ').match(/http:\/\/[^/]+([\w/]+)/)?.[1],
    graceMs: ms(data.stop_grace_period as ms.StringValue),
  };
}
