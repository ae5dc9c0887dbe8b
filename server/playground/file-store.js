// Keeps opened files in the browser, so that a reload finds them. Only IndexedDB can hold a file.

/** @typedef {{file: File, headers: Record<string, string>}} Stored */

const KEEP_MS = 24 * 60 * 60 * 1000;
const opening = indexedDB.open("playground");
opening.onupgradeneeded = () => opening.result.createObjectStore("files");
/** @type {Promise<IDBDatabase>} */
const database = new Promise((resolve, reject) => {
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

/**
 * @template Result
 * @param {(store: IDBObjectStore) => IDBRequest<Result>} use
 * @returns {Promise<Result>}
 */
async function transact(use) {
  const transaction = (await database).transaction("files", "readwrite");
  const request = use(transaction.objectStore("files"));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/** Keys sort by their time, so that old files are one range. */
export const newKey = () => `${Date.now()}-${Math.random()}`;

/**
 * @param {string} key
 * @param {Stored} stored
 */
export const storeFile = (key, { file, headers }) => transact((store) => store.put({ file, headers }, key));

/**
 * @param {string} key
 * @returns {Promise<Stored | undefined>}
 */
export const storedFile = (key) => transact((store) => store.get(key));

/** @param {string | IDBKeyRange} key */
export const dropFile = (key) => transact((store) => store.delete(key));

/** Nothing tells when a tab has closed for good. */
export const dropOldFiles = () => dropFile(IDBKeyRange.upperBound(String(Date.now() - KEEP_MS)));
