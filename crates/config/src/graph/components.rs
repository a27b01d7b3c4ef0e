//! Tarjan's strongly connected components, without recursion.

/// Groups the nodes `0..count` so that those on a common cycle are together. Each group comes
/// after every group that it needs.
pub fn components<'a>(count: usize, needs: impl Fn(usize) -> &'a [usize]) -> Vec<Vec<usize>> {
    const UNSEEN: usize = usize::MAX;
    const GROUPED: usize = usize::MAX - 1;
    // A node's height on `open` stands for its discovery index.
    let mut low = vec![UNSEEN; count];
    let (mut open, mut groups) = (Vec::new(), Vec::new());
    let mut trail: Vec<(usize, usize, std::slice::Iter<usize>)> = Vec::new();
    for root in 0..count {
        let mut entering = (low[root] == UNSEEN).then_some(root);
        loop {
            if let Some(node) = entering.take() {
                low[node] = open.len();
                trail.push((node, open.len(), needs(node).iter()));
                open.push(node);
            }
            let Some((node, height, rest)) = trail.last_mut() else { break };
            let (node, height) = (*node, *height);
            match rest.next() {
                Some(&need) if low[need] == UNSEEN => entering = Some(need),
                Some(&need) => low[node] = low[node].min(low[need]),
                None => {
                    trail.pop();
                    if low[node] == height {
                        let group = open.split_off(height);
                        group.iter().for_each(|&member| low[member] = GROUPED);
                        groups.push(group);
                    } else if let Some(&(parent, ..)) = trail.last() {
                        low[parent] = low[parent].min(low[node]);
                    }
                }
            }
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    #[test]
    fn cycles_are_grouped_and_follow_what_they_need() {
        let needs = [vec![1], vec![2, 4], vec![3], vec![1], vec![], vec![0, 6], vec![5]];
        let groups = super::components(needs.len(), |node| &needs[node]);
        assert_eq!(groups, [vec![4], vec![1, 2, 3], vec![0], vec![5, 6]]);
    }
}
