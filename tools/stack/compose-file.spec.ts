import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../root';
import { localEnvironment, readStages } from './compose-file';

const stages = readStages(readFileSync(join(ROOT, 'docker-compose.yml'), 'utf8'));
const servers = new Map([
  ['nats', 'local-nats'],
  ['mysql', 'local-mysql'],
]);
const variables = { GRANARY_KEY: 'local-key' };

describe('the compose file', () => {
  it('starts the shops last, on their published ports', () => {
    expect(stages.at(-1)).toMatchObject([
      { name: 'shop-1', port: 3000 },
      { name: 'shop-2', port: 3001 },
    ]);
  });

  it('gives every app the broker and time to drain, and only silos the database', () => {
    for (const app of stages.flat()) {
      const { GRANARY_NATS, GRANARY_DATABASE } = localEnvironment(app, servers, variables);
      expect(GRANARY_NATS).toBe('local-nats');
      expect(GRANARY_DATABASE).toBe(
        /^(shop|reminder-service)/.test(app.name) ? 'local-mysql?allowPublicKeyRetrieval=true' : undefined,
      );
      expect(app.graceMs).toBeGreaterThan(25_000);
    }
  });

  it('gives the gateway its key, and publishes it on loopback', () => {
    const gateway = stages.flat().find(({ name }) => name === 'gateway')!;
    expect(gateway).toMatchObject({ port: 7071, healthPath: '/granary/health' });
    expect(localEnvironment(gateway, servers, variables).GRANARY_KEY).toBe('local-key');
  });

  it.each([
    ['command: node main.js', 'cannot be run locally'],
    ['command: [node], ports: ["3000:3000"]', 'cannot be run locally'],
    ['command: [node], depends_on: { app: {} }', 'cycle'],
    ['command: [node], environment: { KEY: $KEY }', 'KEY of app'],
  ])('is refused with a service that has %s', (fields, message) => {
    const text = `services: { app: { build: ., ${fields} } }`;
    expect(() => localEnvironment(readStages(text)[0]![0]!, servers)).toThrow(message);
  });
});
