import { AwsJson1_0Protocol } from '@aws-sdk/core/protocols';
import { collectBody } from '@smithy/core/protocols';
import type { MetadataBearer } from '@smithy/types';

interface WirePage {
  MetricDataResults?: { Timestamps?: number[] }[];
}

/** CloudWatch's protocol, but for series. The SDK looks up a schema for every point, a tenth of a diagnosis's time. */
export class MetricProtocol extends AwsJson1_0Protocol {
  override async deserializeResponse<Output extends MetadataBearer>(
    ...[operation, context, response]: Parameters<AwsJson1_0Protocol['deserializeResponse']>
  ): Promise<Output> {
    if (operation.name !== 'GetMetricData' || response.statusCode !== 200) {
      return super.deserializeResponse(operation, context, response);
    }
    const page: WirePage = JSON.parse((await collectBody(response.body, context)).transformToString());
    const MetricDataResults = page.MetricDataResults?.map((result) => ({
      ...result,
      Timestamps: result.Timestamps?.map((seconds) => new Date(seconds * 1000)),
    }));
    return { ...page, MetricDataResults, $metadata: this.deserializeMetadata(response) } as MetadataBearer as Output;
  }
}
