import type { Page } from '@granary/durable';
import { json, type Reply } from '../reply';
import type { Call } from './route';

const HEADER = 'x-ms-continuation-token';

export function continuationOf({ request }: Call): string | undefined {
  return request.headers[HEADER]?.toString();
}

export function pageReply<Item>({ items, continuationToken }: Page<Item>, view: (item: Item) => object): Reply {
  return json(200, items.map(view), continuationToken ? { [HEADER]: continuationToken } : {});
}
