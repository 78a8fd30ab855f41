import { startNats } from '../../tools/servers';
import { eventually } from '../support/eventually';
import { afterTest, TestHub } from '../support/test-hub';
import { HttpApp, PLATFORMS, send } from './http-app';

it.each(PLATFORMS)('tells anyone on %s whether the process reaches its hub', async (platform) => {
  const nats = await startNats();
  afterTest(() => nats.stop());
  const { siloOptions } = await TestHub.create({ nats: nats.url });
  const { url } = await HttpApp.start(platform, { granary: { ...siloOptions, drainTimeout: 0 } });
  const health = () => send('GET', `${url}/granary/health`);
  expect(await health()).toMatchObject({ status: 200, body: { status: 'ok' } });
  await nats.stop();
  await eventually(async () => expect(await health()).toMatchObject({ status: 503, body: { status: 'unavailable' } }));
});
