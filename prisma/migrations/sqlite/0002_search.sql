-- Prisma's schema cannot describe a full-text table. Its row ids are those of Passage.
CREATE VIRTUAL TABLE "Words" USING fts5(text, content='', contentless_delete=1, tokenize='unicode61 remove_diacritics 2');
