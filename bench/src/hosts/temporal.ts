import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { addOne } from './activity';
import { runHost } from './host';

runHost(async ({ address, taskQueue }: { address: string; taskQueue: string }) => {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const worker = await Worker.create({
    connection: await NativeConnection.connect({ address }),
    taskQueue,
    workflowsPath: require.resolve('./temporal-workflows'),
    activities: { addOne },
    // No slot limit holds back 256 callers or a fan-out of 1,000.
    maxCachedWorkflows: 1000,
    maxConcurrentWorkflowTaskExecutions: 256,
    maxConcurrentActivityTaskExecutions: 1000,
    maxConcurrentLocalActivityExecutions: 1000,
    maxConcurrentWorkflowTaskPolls: 16,
    maxConcurrentActivityTaskPolls: 16,
  });
  void worker.run();
});
