export { createDatabase } from './create-database';
export { startMysql, type MysqlOptions, type MysqlServer } from './mysql';
export { startNats, type NatsOptions, type NatsServer } from './nats';
export { freePort, LOOPBACK } from './ports';
export { installFromCondaForge, installMysql84 } from './programs';
export { Sandbox, type Command } from './sandbox';
export { waitUntilServing, type Server } from './server';
