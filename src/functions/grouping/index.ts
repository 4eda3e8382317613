export { grouping, groupingId } from './markers.js';
