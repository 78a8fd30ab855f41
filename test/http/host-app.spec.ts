import {
  type ArgumentsHost,
  Body,
  Controller,
  Get,
  type INestApplication,
  Param,
  Post,
  Query,
  Req,
  Res,
  UseFilters,
  VersioningType,
} from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import { DurableClient, GranaryModule } from 'nestjs-granary';
import { DurableHttp, GranaryErrorFilter, GranaryHttpModule } from 'nestjs-granary/http';
import { afterTest } from '../support/test-hub';
import { PROVIDERS } from './fixtures';
import { adapterOf, BASE, HttpApp, KEY, PLATFORMS, send } from './http-app';

@Controller()
@UseFilters(GranaryErrorFilter)
class OwnController {
  constructor(private readonly http: DurableHttp) {}

  @Post('own')
  own(@Body() body: unknown) {
    return { body };
  }

  @Get('granary/healthy')
  neighbour() {
    return { isOwn: true };
  }

  @Get('check/:id')
  check(@Param('id') id: string, @Res() response: object) {
    return this.http.createCheckStatusResponse(response, id);
  }

  @Get('links/:id')
  links(@Param('id') id: string, @Req() request: { headers: Record<string, string> }) {
    return this.http.createHttpManagementPayload(id, request);
  }

  @Get('wait/:id')
  wait(@Param('id') id: string, @Res() response: object, @Query('timeout') timeout?: string) {
    return this.http.waitForCompletionOrCreateCheckStatusResponse(response, id, { timeout });
  }
}

const controllers = [OwnController];
const embedded = () => GranaryModule.forRoot({ database: 'sqlite::memory:' });

describe.each(PLATFORMS)("in a user's app on %s", (platform) => {
  it('keeps its paths, and stays clear of the prefix, versions, middleware and global enhancers', async () => {
    const seen: string[] = [];
    const note = <T>(name: string, result: T): T => (seen.push(name), result);
    const configure = (app: INestApplication) => {
      app.setGlobalPrefix('api').enableVersioning({ type: VersioningType.URI, defaultVersion: '1' });
      app.use((_request: unknown, _response: unknown, next: () => void) => note('middleware', next)());
      app.useGlobalGuards({ canActivate: () => note('guard', true) });
      app.useGlobalInterceptors({ intercept: (_, next) => note('interceptor', next.handle()) });
      app.useGlobalPipes({ transform: (value: unknown) => note('pipe', value) });
      app.useGlobalFilters({
        catch: (_, host: ArgumentsHost) => app.getHttpAdapter().reply(host.switchToHttp().getResponse(), {}, 418),
      });
    };
    const hub = await HttpApp.start(platform, { controllers, configure });
    expect(await hub.api('POST', 'orchestrators/echo?timeout=30', '5')).toMatchObject({ status: 200, body: 5 });
    expect((await hub.api('GET', 'instances/none')).status).toBe(404);
    expect(await send('GET', `${hub.url}/granary/health`)).toMatchObject({ status: 200, body: { status: 'ok' } });
    expect(seen).toEqual([]);

    expect((await send('POST', `${hub.url}/api/v1/own`, '{"a":1}')).body).toEqual({ body: { a: 1 } });
    expect(seen).toEqual(['middleware', 'guard', 'interceptor', 'pipe']);
    expect((await send('GET', `${hub.url}/api/v1/none`)).status).toBe(418);
  });

  it("takes values of 16 MiB, and leaves the app's own routes and limits alone", async () => {
    const hub = await HttpApp.start(platform, { controllers });
    const largest = JSON.stringify('x'.repeat(16 * 1024 * 1024));
    const { status, text } = await hub.api('POST', 'orchestrators/echo/large?timeout=50', largest);
    expect([status, text === largest]).toEqual([200, true]);
    const { input, output } = (await hub.api('GET', 'instances/large')).body;
    expect([input.length, output.length]).toEqual([largest.length - 2, largest.length - 2]);

    const overOwnLimit = JSON.stringify(['x'.repeat(platform === 'Express' ? 102_400 : 1_048_576)]);
    expect((await send('POST', `${hub.url}/own`, overOwnLimit)).status).toBe(413);
    expect((await send('GET', `${hub.url}/granary/healthy`)).body).toEqual({ isOwn: true });
    expect((await send('GET', `${hub.url}${BASE}s`)).body).toMatchObject({ statusCode: 404 });
  });

  it('lets a controller answer with the links, which work without the key', async () => {
    const hub = await HttpApp.start(platform, { controllers });
    const links = await hub.waiting('order');
    expect(await send('GET', `${hub.url}/check/order`)).toMatchObject({
      status: 202,
      headers: { location: links.statusQueryGetUri, 'retry-after': '10' },
      body: links,
    });
    expect((await send('GET', `${hub.url}/links/order`)).body).toEqual(links);
    expect((await send('GET', links.statusQueryGetUri)).body).toMatchObject({ runtimeStatus: 'Running' });
  });

  it('lets a controller wait for the output, the failure or the timeout', async () => {
    const hub = await HttpApp.start(platform, { controllers });
    const links = await hub.waiting('order');
    expect(await send('GET', `${hub.url}/wait/order?timeout=10ms`)).toMatchObject({ status: 202, body: links });
    const waiting = send('GET', `${hub.url}/wait/order`);
    await hub.client.raiseEvent('order', 'answer', 5n);
    expect(await waiting).toMatchObject({ status: 200, body: { $bigint: '5' } });
    await hub.failed('bad');
    expect(await send('GET', `${hub.url}/wait/bad`)).toMatchObject({ status: 500, body: { runtimeStatus: 'Failed' } });
  });

  it("has a filter that answers Granary's errors with their status and code", async () => {
    const hub = await HttpApp.start(platform, { controllers });
    const { status, body } = await send('GET', `${hub.url}/check/none`);
    expect(status).toBe(404);
    expect(body).toEqual({
      statusCode: 404,
      code: 'GRANARY_UNKNOWN_INSTANCE',
      message: "There is no instance 'none'.",
    });
  });

  it('builds links on the public URL, if it is given one', async () => {
    const hub = await HttpApp.start(platform, { http: { publicUrl: 'https://shop.example/flows/' } });
    const links = await hub.waiting('order');
    expect(links.statusQueryGetUri).toContain(`https://shop.example/flows${BASE}/instances/order?`);
    expect(await hub.app.get(DurableHttp).createHttpManagementPayload('order')).toEqual(links);
  });

  it('works in a testing module, with options from a factory', async () => {
    const http = GranaryHttpModule.forRootAsync({ useFactory: async () => ({ key: KEY }) });
    const module = await Test.createTestingModule({ imports: [embedded(), http], providers: PROVIDERS }).compile();
    const app = module.createNestApplication(adapterOf(platform), { logger: false });
    await app.listen(0, '127.0.0.1');
    afterTest(() => app.close());
    const reply = await send('POST', `${await app.getUrl()}${BASE}/orchestrators/echo?timeout=30&code=${KEY}`, 'true');
    expect(reply).toMatchObject({ status: 200, body: true });
  });
});

describe('the module', () => {
  const boot = (http: object) =>
    NestFactory.createApplicationContext(
      { module: class AppModule {}, imports: [embedded(), http as never], providers: PROVIDERS },
      { logger: false, abortOnError: false },
    );

  it.each([
    ['no options', GranaryHttpModule],
    ['no key', GranaryHttpModule.forRoot({ key: undefined })],
    ['a blank key', GranaryHttpModule.forRoot({ key: ' '.repeat(20) })],
    ['a short key', GranaryHttpModule.forRoot({ key: 'secret' })],
  ])('refuses to boot with %s', async (_, http) => {
    await expect(boot(http)).rejects.toThrow('key: expected a secret of at least 16 characters');
  });

  it('boots without a server, where links need the public URL', async () => {
    const app = await boot(GranaryHttpModule.forRoot({ key: KEY }));
    afterTest(() => app.close());
    const id = await app.get(DurableClient).startNew('approval');
    await expect(app.get(DurableHttp).createHttpManagementPayload(id)).rejects.toThrow('publicUrl');
  });
});
