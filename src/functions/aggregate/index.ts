export * from './basic.js';
