import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Sandbox } from '../../tools/servers';
import { Purse } from '../fixtures/cluster-grains';
import { eventually } from '../support/eventually';
import { SiloProcess } from '../support/silo-process';
import { afterTest, startApp } from '../support/test-hub';

function newFolder(): string {
  const sandbox = new Sandbox('embedded');
  afterTest(() => sandbox.dispose());
  return sandbox.folder;
}

function launch(database: string | undefined, env: NodeJS.ProcessEnv): SiloProcess {
  const silo = new SiloProcess('depositing-app', { database, lease: '10m' }, env);
  afterTest(() => silo.kill());
  return silo;
}

function lastBalance({ output }: SiloProcess): number {
  return Number([...output.matchAll(/balance (\d+);/g)].at(-1)?.[1] ?? 0);
}

describe('the embedded mode', () => {
  it('keeps state and reminders in its file over a restart', async () => {
    const options = { database: `sqlite:${join(newFolder(), 'new/folder/data.sqlite')}` };
    const first = await startApp(options, [Purse]);
    await first.grains.get(Purse, 'a').deposit(5);
    await first.grains.get(Purse, 'a').startTicking();
    await first.app.close();

    const purse = (await startApp(options, [Purse])).grains.get(Purse, 'a');
    expect(await purse.balance()).toBe(5);
    const ticks = await purse.ticks();
    await eventually(async () => expect(await purse.ticks()).toBeGreaterThan(ticks));
  });

  it('has a file under .granary that refuses a second process, and loses nothing to a kill', async () => {
    const folder = newFolder();
    const file = join(folder, '.granary/granary.sqlite');
    const first = launch(undefined, { FOLDER: folder });
    await eventually(() => expect(lastBalance(first)).toBeGreaterThan(20), 40_000);
    symlinkSync(file, join(folder, 'link'));
    for (const path of [file, join(folder, 'link')]) {
      await expect(startApp({ database: `sqlite:${path}` }, [Purse])).rejects.toThrow(/Another silo has .* open/);
    }

    await first.kill();
    const { grains } = await startApp({ database: `sqlite:${file}` }, [Purse]);
    expect(await grains.get(Purse, 'a').balance()).toBeGreaterThanOrEqual(lastBalance(first));
  });

  it('must be told its file in production', async () => {
    const folder = newFolder();
    const env = { FOLDER: folder, NODE_ENV: 'production' };
    const [unnamed, named] = [launch(undefined, env), launch('sqlite:data.sqlite', env)];
    expect(await unnamed.exited).toBe(1);
    expect(unnamed.output).toContain('With NODE_ENV=production, say where the data goes');
    expect(existsSync(join(folder, '.granary'))).toBe(false);
    await eventually(() => expect(lastBalance(named)).toBeGreaterThan(0), 40_000);
  });
});
