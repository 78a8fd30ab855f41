import { proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import type { Chain } from '../workloads';
import { sum, type addOne } from './activity';

const options = { startToCloseTimeout: 60_000 };
const ACTIVITIES = {
  regular: proxyActivities<{ addOne: typeof addOne }>(options),
  local: proxyLocalActivities<{ addOne: typeof addOne }>(options),
};

export type ActivityKind = keyof typeof ACTIVITIES;

export async function chain(kind: ActivityKind, { from, steps }: Chain): Promise<number> {
  for (let step = 0; step < steps; step++) from = await ACTIVITIES[kind].addOne(from);
  return from;
}

export async function fanout(kind: ActivityKind, width: number): Promise<number> {
  return sum(await Promise.all(Array.from({ length: width }, (_, n) => ACTIVITIES[kind].addOne(n))));
}
