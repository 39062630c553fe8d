export type Category = 'duplicates' | 'stuck' | 'dead-letters' | 'loss' | 'fifo' | 'hygiene';
export type Severity = 'critical' | 'warning' | 'advice';
export type Confidence = 'confirmed' | 'likely' | 'possible';

export interface Evidence {
  name: string;
  value: number;
  unit: 'messages' | 'per-minute' | 'seconds' | 'share' | 'count' | 'dollars-per-month';
}
