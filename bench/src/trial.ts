// The load generator: a fresh process that measures one contender on one workload, once.
import { CONTENDERS } from './contenders';
import type { Measurement } from './load';
import { Rig } from './rig';
import { WORKLOADS, type Driver, type Settings, type WorkloadName } from './workloads';

export interface Trial {
  workload: WorkloadName;
  contender: string;
  settings: Settings;
  mysqld?: string;
}

export interface Outcome extends Measurement {
  database?: string;
}

async function run({ workload, contender, settings, mysqld }: Trial): Promise<Outcome> {
  const rig = new Rig(mysqld);
  const driver = await CONTENDERS[contender]!.start(rig, settings);
  const measurement = await WORKLOADS[workload].run(driver as Driver, settings);
  await rig.stop();
  return { ...measurement, database: rig.database };
}

// However this process ends, its servers and hosts end with it, so a failure is left to crash it.
process.on('disconnect', () => process.exit(1));
void run(JSON.parse(process.argv[2]!) as Trial).then((outcome) => process.send!(outcome, () => process.exit(0)));
