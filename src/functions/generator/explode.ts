// Generators that make a row of each element of a collection.
import { SqlError } from '../../core/errors.js';
import { type DataType, typeSql } from '../../core/types.js';
import { defineMacro } from '../definition.js';

const isCollection = ({ kind }: DataType) => kind === 'array' || kind === 'map';
const holdsStructs = (type: DataType) => type.kind === 'array' && type.element.kind === 'struct';

/** The generator and its `_outer` form. */
const generators = (name: string, doc: string, argument: string, result: string) =>
  [false, true].map((isOuter) => {
    const fullName = isOuter ? `${name}_outer` : name;
    const unpacks = name === 'inline';
    return defineMacro({
      name: fullName,
      doc: isOuter ? `As \`${name}\`, but a NULL or empty collection gives one row of NULLs.` : doc,
      arity: [1, 1],
      parameterNames: [unpacks ? 'input' : 'collection'],
      generates: { isOuter, hasPosition: name === 'posexplode', unpacks },
      expand([collection], { describe }) {
        const { type } = describe(collection);
        if ((unpacks ? holdsStructs : isCollection)(type)) return collection;
        throw new SqlError(
          'DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE',
          `\`${fullName}\` takes ${unpacks ? 'an ARRAY of STRUCTs' : 'an ARRAY or a MAP'}, not ${typeSql(type)}.`,
        );
      },
      examples: { [`${fullName}(${argument})`]: result },
    });
  });

export const explode = generators('explode', 'A row per element of an array, or per entry of a map.', 'array(7)', '7');
export const posexplode = generators(
  'posexplode',
  'As `explode`, with the position from 0 in a first column.',
  'array(7)',
  '0\t7',
);
export const inline = generators(
  'inline',
  'A row per struct of an array, with a column per field.',
  'array(struct(7, 8))',
  '7\t8',
);
