import { mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import execa from 'execa';
import { ModuleKind, ModuleResolutionKind, resolveModuleName, sys } from 'typescript';
import { ROOT } from '../../tools/root';
import { Sandbox } from '../../tools/servers';
import { afterTest } from '../support/test-hub';

const MAIN = `
  const isLoaded = () => Object.keys(require.cache).some((path) => path.includes('/libs/http/'));
  require('nestjs-granary');
  const before = isLoaded();
  const { GranaryHttpModule } = require('nestjs-granary/http');
  import('nestjs-granary/http').then((esm) =>
    console.log(JSON.stringify([before, isLoaded(), GranaryHttpModule.name, esm.DurableHttp.name])));
`;

it('has the entry point in its tarball, with types, and loads it only on request', async () => {
  const sandbox = new Sandbox('package');
  afterTest(() => sandbox.dispose());
  const cwd = sandbox.folder;
  const installed = join(cwd, 'node_modules/nestjs-granary');
  const pack = ['pack', '--silent', '--ignore-scripts', '--pack-destination', cwd];
  await execa('tar', ['xf', (await execa('npm', pack, { cwd: ROOT })).stdout], { cwd });
  mkdirSync(join(cwd, 'node_modules'));
  renameSync(join(cwd, 'package'), installed);
  symlinkSync(join(ROOT, 'node_modules'), join(installed, 'node_modules'));
  writeFileSync(join(cwd, 'main.js'), MAIN);

  const { stdout } = await execa(process.execPath, ['main.js'], { cwd });
  expect(JSON.parse(stdout)).toEqual([false, true, 'GranaryHttpModule', 'DurableHttp']);
  for (const options of [
    { module: ModuleKind.CommonJS, moduleResolution: ModuleResolutionKind.Node10 },
    { module: ModuleKind.NodeNext, moduleResolution: ModuleResolutionKind.NodeNext },
  ]) {
    const typesOf = (name: string) =>
      resolveModuleName(name, join(cwd, 'main.ts'), options, sys).resolvedModule?.resolvedFileName;
    expect(typesOf('nestjs-granary')).toMatch(/libs\/nest\/src\/index\.d\.ts$/);
    expect(typesOf('nestjs-granary/http')).toMatch(/libs\/http\/src\/index\.d\.ts$/);
  }
});
