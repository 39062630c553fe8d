import type { ServiceRecord } from './schema.ts';

type Counts = Pick<ServiceRecord, 'desired' | 'running' | 'failedTasks'>;

export const looksTroubled = ({ desired, running, failedTasks }: Counts): boolean =>
  desired === 0 || running < desired || failedTasks > 0;

/** One that only mentions the queue, and is well, is as likely to be its producer. */
export const isSuspect = (service: Counts & Pick<ServiceRecord, 'tie'>): boolean =>
  service.tie !== 'environment' || looksTroubled(service);

export const isNamedLikeAConsumer = (name: string): boolean => /work|consum|process|listen|handl|poll/i.test(name);
