import { strToU8, zipSync } from 'fflate';
import { problemsOf, projectWith } from './projects.js';

const filesOf = (name, content, config) => ({
  [`seeds/${name}`]: content,
  ...(config && { 'seeds/seeds.yml': { seeds: [{ name: 't', config }] } }),
});

/** The table of the seed `t`. */
export async function load(name, content, config?) {
  const { notes: _, ...table } = await loadWithNotes(name, content, config);
  return table;
}

export async function loadWithNotes(name, content, config?) {
  const project = projectWith(filesOf(name, content, config));
  const { notes } = await project.build();
  const { columns, rows } = await project.show('t');
  await project.close();
  return { names: columns.map((it) => it.name), types: columns.map((it) => it.type.name), rows, notes };
}

export const refusalOf = async (name, content, config?) =>
  (await problemsOf(filesOf(name, content, config))).join('\n');

const MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
const RELATIONS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

/** Cells of a workbook, as the attributes and the content of their XML. */
export const stored = (digits) => ['', `<v>${digits}</v>`];
export const dated = (serial) => ['s="1"', `<v>${serial}</v>`];

/** An .xlsx file with these rows in each sheet. */
export function workbook(sheets, properties = '') {
  const cell = (value, address) => {
    if (value === null) return '';
    const text = ['t="inlineStr"', `<is><t xml:space="preserve">${value}</t></is>`];
    const [attributes, content] = Array.isArray(value) ? value : typeof value === 'number' ? stored(value) : text;
    return `<c r="${address}" ${attributes}>${content}</c>`;
  };
  const row = (values, at) =>
    `<row r="${at + 1}">${values.map((it, place) => cell(it, String.fromCharCode(65 + place) + (at + 1))).join('')}</row>`;
  const each = (write) => Object.keys(sheets).map(write).join('');
  const relation = (id, type, target) => `<Relationship Id="${id}" Type="${RELATIONS}/${type}" Target="${target}"/>`;
  const parts = {
    'xl/workbook.xml': `<workbook ${MAIN} xmlns:r="${RELATIONS}"><workbookPr ${properties}/><sheets>${each((name, at) => `<sheet name="${name}" sheetId="${at + 1}" r:id="s${at}"/>`)}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${relation('t', 'styles', 'styles.xml')}${each((_, at) => relation(`s${at}`, 'worksheet', `worksheets/sheet${at}.xml`))}</Relationships>`,
    'xl/styles.xml': `<styleSheet ${MAIN}><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>`,
    ...Object.fromEntries(
      Object.values(sheets).map((rows, at) => [
        `xl/worksheets/sheet${at}.xml`,
        `<worksheet ${MAIN}><sheetData>${typeof rows === 'string' ? rows : rows.map(row).join('')}</sheetData></worksheet>`,
      ]),
    ),
  };
  return Buffer.from(zipSync(Object.fromEntries(Object.entries(parts).map(([path, xml]) => [path, strToU8(xml)]))));
}
