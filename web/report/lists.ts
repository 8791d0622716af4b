// Lists under keys, in the order in which the keys first came.
export class Lists<Key, Item> extends Map<Key, Item[]> {
  static by<Key, Item>(items: Iterable<Item>, keyOf: (item: Item) => Key): Lists<Key, Item> {
    const lists = new Lists<Key, Item>();
    for (const item of items) lists.add(keyOf(item), item);
    return lists;
  }

  add(key: Key, item: Item): void {
    const list = this.get(key);
    if (list) list.push(item);
    else this.set(key, [item]);
  }

  of(key: Key): Item[] {
    return this.get(key) ?? [];
  }
}
