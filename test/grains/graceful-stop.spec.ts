import { Grain, GrainMethod, type GrainState, InjectState } from 'nestjs-granary';
import type { Clerk, Teller } from '../fixtures/closing-provider';
import { eventually } from '../support/eventually';
import { TestHub } from '../support/test-hub';

@Grain('teller')
class Successor {
  constructor(@InjectState(() => '') private readonly state: GrainState<string>) {}

  @GrainMethod() lastBooking() {
    return this.state.value;
  }
}

it('finishes running calls before the providers that they use close, and then lets the process end', async () => {
  const hub = await TestHub.create();
  const silo = await hub.spawn('closing-provider');
  const { grains } = await hub.client();
  const calls = Promise.all([grains.get<Teller>('teller', 'a').book(), grains.get<Clerk>('clerk').book()]);
  await eventually(() => expect(silo.output.match(/booking/g)).toHaveLength(2));

  const exit = silo.stop();
  expect(await calls).toEqual(['booked by a grain', 'booked by a worker']);
  expect(await exit).toBe(0);
  expect(silo.output).toContain('ledger is closed');

  await hub.silo([Successor]);
  expect(await grains.get(Successor, 'a').lastBooking()).toBe('booked by a grain');
});
