export { DescribePipeCommand, ListPipesCommand, PipesClient as Client } from '@aws-sdk/client-pipes';
