/** Shell commands for a first look at the shop. With two shops, the reads go to the second. */
export function thingsToTry(url: string, readUrl = url): string[] {
  const send = (method: string, path: string, body: object): string =>
    `curl -X ${method} ${url}${path} -H 'content-type: application/json' -d '${JSON.stringify(body)}'`;
  const deliveries = JSON.stringify([{ id: 'delivery-1', sku: 'tea', units: 40 }]);
  const address = { street: '1 Mill Lane', postcode: '12345' };
  return [
    send('POST', '/accounts/alice/deposits', { amountCents: 5000 }),
    `curl ${readUrl}/accounts/alice`,
    send('PUT', '/products/tea', { name: 'Green tea', priceCents: 450 }),
    `curl ${readUrl}/products/tea`,
    send('PUT', '/carts/alice/lines/tea', { quantity: 2 }),
    `echo '${deliveries}' | gzip | curl ${url}/deliveries -H 'content-type: application/gzip' --data-binary @-`,
    `curl ${readUrl}/stock/tea`,
    `curl ${readUrl}/views`,
    send('PUT', '/orders/1', { accountId: 'alice', address, lines: [{ sku: 'tea', quantity: 2 }] }),
    `curl ${readUrl}/orders/1`,
  ];
}
