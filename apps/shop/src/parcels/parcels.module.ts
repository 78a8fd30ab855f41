import { Module } from '@nestjs/common';
import { Parcel } from './parcel.grain';
import { ParcelsController } from './parcels.controller';

@Module({ controllers: [ParcelsController], providers: [Parcel] })
export class ParcelsModule {}
