import { Controller, Get, ServiceUnavailableException } from '@nestjs/common';
import { GranaryHealth } from 'nestjs-granary';

@Controller('health')
export class HealthController {
  constructor(private readonly granary: GranaryHealth) {}

  @Get()
  check(): { status: 'ok' } {
    if (!this.granary.isReady) throw new ServiceUnavailableException();
    return { status: 'ok' };
  }
}
