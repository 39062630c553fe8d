import { page } from './errors.js';

/** The Resource Groups Tagging API, which lists the tags of many queues in one call. Untagged queues are left out. */
export function taggingApi(world) {
  return {
    GetResources({ TagFilters = [], ResourceARNList, ResourcesPerPage = 50, PaginationToken }) {
      const passes = ({ tags, arn }) =>
        tags &&
        (ResourceARNList?.includes(arn) ?? true) &&
        TagFilters.every(({ Key, Values }) => Key in tags && (!Values?.length || Values.includes(tags[Key])));
      const { items, next = '' } = page(
        [...world.queues.values()].filter(passes),
        PaginationToken || undefined,
        Math.min(ResourcesPerPage, 100),
      );
      const ResourceTagMappingList = items.map(({ arn, tags }) => ({
        ResourceARN: arn,
        Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })),
      }));
      return { ResourceTagMappingList, PaginationToken: next };
    },
  };
}
