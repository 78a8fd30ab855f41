import { GranaryError } from 'nestjs-granary';
import { eventually } from '../support/eventually';
import { BASE, HttpApp, KEY, PLATFORMS, refusal, send } from './http-app';

describe.each(PLATFORMS)('a start that waits on %s', (platform) => {
  const PATH = 'orchestrators/approval/order?timeout=3600';
  let hub: HttpApp;
  let waits: jest.SpyInstance;
  beforeEach(async () => {
    hub = await HttpApp.start(platform);
    waits = jest.spyOn(hub.client, 'waitForCompletion');
  });
  const isWaiting = () => eventually(() => expect(waits).toHaveBeenCalled());

  it('is answered when the instance ends, whatever the polling interval', async () => {
    const reply = hub.api('POST', `${PATH}&pollingInterval=3600`);
    await isWaiting();
    await hub.client.terminate('order', 'enough');
    expect(await reply).toMatchObject({ status: 200, body: { runtimeStatus: 'Terminated', output: 'enough' } });
  });

  it('gets the links at its timeout', async () => {
    const reply = await hub.api('POST', 'orchestrators/approval/order?timeout=0.05');
    expect(reply).toMatchObject({ status: 202, body: { id: 'order' } });
  });

  it('stops waiting when its client goes away, and leaves the instance running', async () => {
    const client = new AbortController();
    const reply = fetch(`${hub.url}${BASE}/${PATH}&code=${KEY}`, { method: 'POST', signal: client.signal });
    await isWaiting();
    client.abort();
    await expect(reply).rejects.toMatchObject({ name: 'AbortError' });
    await expect(waits.mock.results[0]!.value).rejects.toMatchObject({ name: 'AbortError' });
    await hub.reaches('order', 'Running');
  });

  it('gets the links when the app stops, and does not hold it up', async () => {
    const reply = hub.api('POST', PATH);
    await isWaiting();
    await hub.app.close();
    expect(await reply).toMatchObject({ status: 202, body: { id: 'order' } });
  });

  it('is never told that nothing has happened once it has started', async () => {
    waits.mockRejectedValue(new GranaryError('GRANARY_UNAVAILABLE', 'No silo answers.'));
    expect(await hub.api('POST', PATH)).toEqual(refusal(504, 'GRANARY_OUTCOME_UNKNOWN', "'order' has started"));
  });

  it('is told nothing of an unexpected error', async () => {
    waits.mockRejectedValue(new Error('a private detail'));
    const reply = await hub.api('POST', PATH);
    expect(reply).toEqual(refusal(500, 'GRANARY_INTERNAL'));
    expect(reply.text).not.toContain('private');
    expect((await send('GET', `${hub.url}/granary/health`)).status).toBe(200);
  });
});
