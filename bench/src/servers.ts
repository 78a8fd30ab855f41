export * from '../../dist/tools/servers';
