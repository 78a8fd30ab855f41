import { inspect } from 'node:util';
import { type GranaryOptions, toSettings } from './options';

function failureOf(options: unknown): unknown {
  try {
    return toSettings(options as GranaryOptions);
  } catch (error) {
    return error;
  }
}

describe('the options of GranaryModule', () => {
  it('have the documented defaults', () => {
    expect(toSettings({})).toMatchObject({
      hub: 'granary',
      database: 'sqlite:.granary/granary.sqlite',
      reminderService: true,
      callTimeoutMs: 30_000,
      idleTimeoutMs: 900_000,
      leaseMs: 5000,
      drainTimeoutMs: 25_000,
      limits: { maxValueBytes: 16 * 1024 * 1024, maxValueDepth: 200, maxQueuedCalls: 10_000, turnTimeoutMs: 300_000 },
    });
  });

  it('leave a process on NATS alone without a database', () => {
    expect(toSettings({ nats: 'nats://a:1, tls://u:p@b:2,[::1]:3' }).database).toBeUndefined();
  });

  it.each([
    [{ hub: 'ab' }, 'hub: expected 3 to 45 letters and digits'],
    [{ hub: 'my-hub' }, 'hub: expected 3 to 45 letters and digits'],
    [{ lease: 5 }, 'lease: must be at least 1s'],
    [{ callTimeout: 'soon' }, "callTimeout: expected milliseconds or a duration such as '90s'"],
    [{ drainTimeout: -1 }, 'drainTimeout: expected milliseconds'],
    [{ limits: { maxQueuedCalls: 0 } }, 'limits.maxQueuedCalls'],
    [{ databse: 'mysql://u:hunter2@host/name' }, 'databse'],
    [{ nats: '' }, 'nats: expected'],
    [{ nats: [] }, 'nats'],
    [{ nats: 'http://u:hunter2@host' }, 'nats: expected'],
    [{ database: '' }, 'database: expected'],
    [{ database: 'postgres://u:hunter2@host/name' }, 'database: expected'],
    [{ database: { type: 'postgres', password: 'hunter2' } }, '"mysql" or "mariadb"'],
    [{ nats: 'nats://u:hunter2@host', database: 'sqlite:file' }, 'SQLite is for the embedded mode'],
  ])('refuse %j, and show no password', (options, message) => {
    const failure = failureOf(options);
    expect(failure).toMatchObject({
      code: 'GRANARY_INVALID_OPTIONS',
      message: expect.stringContaining(message) as string,
    });
    expect(inspect(failure)).not.toContain('hunter2');
  });
});
