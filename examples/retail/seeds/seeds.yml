version: 2

seeds:
  - name: msic_lookup
    description: >
      The Malaysia Standard Industrial Classification, with all its levels in one table. This is a stand-in written by
      generate.mjs: a few codes, with names that are not the official ones.
    config:
      # Codes are text, so that 011 keeps its zero.
      column_types: { digits: integer, section: varchar, division: varchar, group_code: varchar, desc_en: varchar }
    columns:
      - { name: digits, description: "The level: 1 for a section, 2 for a division, 3 for a group, and so on." }
      - { name: section, description: A letter. }
      - { name: division, description: "Two digits, or - above that level." }
      - { name: group_code, description: "Three digits, or - above that level." }
      - { name: desc_en, description: The name in English. }
